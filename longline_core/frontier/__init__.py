"""The queue that all spiders share, in Redis.

`runs.Runs` opens, feeds, steers and closes runs; `leases.Leases` is a spider's side. Every change is one script in
`lua/`, so a crash leaves either all of it or none. `lua/_state.lua` lists the keys.
"""
