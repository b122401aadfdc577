"""Keeps providers' clients on this machine."""

import socket


def allow_only_loopback(monkeypatch):
    """Fail the test, before any packet is sent, if a client looks up or calls another host."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            raise AssertionError(f"a client tried to reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
