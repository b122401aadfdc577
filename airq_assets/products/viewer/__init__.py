"""The map viewer: a page built on Leaflet 1.9.4, and a server on this machine that draws its tiles."""
