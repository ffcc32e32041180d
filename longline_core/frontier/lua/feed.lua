-- Queues start requests and moves the run's cursor past them, if the cursor is where the generator last saw it.
-- args: run, cursor, requests (each as `offer` takes it)
-- result: whether they were taken

local run = edit_run(args.run)
if not run or run.phase ~= 'open' or run.cursor ~= args.cursor then return cmsgpack.pack(false) end
for _, request in ipairs(args.requests) do
  offer(run, request)
end
run.cursor = run.cursor + #args.requests
return finish(true)
