-- Takes back at once the leases of a spider that is known to have died.
-- args: worker
-- result: how many

local tokens = leases_where(3, args.worker)
take_back(tokens, true)
return finish(#tokens)
