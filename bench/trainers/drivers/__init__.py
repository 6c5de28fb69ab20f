"""Programs that run inside the peers' own environments."""
