version: v2
lint:
  use:
    - STANDARD
  except:
    - SERVICE_SUFFIX # The services are named for their roles: Query, Master, Mapper, Reducer.
  ignore_only: # A job's methods return the Job, and a worker's methods share their messages.
    RPC_REQUEST_RESPONSE_UNIQUE: &jobs_and_workers
      - datot/v1/mapper.proto
      - datot/v1/master.proto
      - datot/v1/reducer.proto
    RPC_REQUEST_STANDARD_NAME: *jobs_and_workers
    RPC_RESPONSE_STANDARD_NAME: *jobs_and_workers
breaking:
  use:
    - FILE
