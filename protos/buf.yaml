version: v2
lint:
  use:
    - STANDARD
  except:
    - SERVICE_SUFFIX # The services are named for their roles: Query, Master, Mapper, Reducer.
breaking:
  use:
    - FILE
