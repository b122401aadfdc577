# Loads the region in AIRQ_CONFIG, or the simulated demo if that is unset.
load_from:
  - python_module:
      module_name: airq_assets.definitions
