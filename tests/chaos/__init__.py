"""`make chaos`: collects a site with a real cluster while faults strike it, then checks what was stored."""
