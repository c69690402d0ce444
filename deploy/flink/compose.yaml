# Flink with two TaskManagers, each beside a worker pool. See runbooks/flink.md.
name: medlode

x-flink: &flink
  image: flink:1.20.5-java17
  restart: unless-stopped
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: ${SLOTS:-2}
      taskmanager.memory.process.size: 3g
      taskmanager.memory.network.fraction: 0.4
      taskmanager.memory.managed.fraction: 0.1
      restart-strategy.type: fixed-delay
      restart-strategy.fixed-delay.attempts: 3
      restart-strategy.fixed-delay.delay: 30s

# The launcher and every worker see the same folder at /data, and have the same credentials.
x-medlode: &medlode
  image: medlode
  pull_policy: never
  volumes:
    - ${DATA:?set DATA to the absolute path of the folder for inputs and datasets}:/data
  environment:
    - AWS_ACCESS_KEY_ID
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_DEFAULT_REGION
    - AWS_ENDPOINT_URL

# A TaskManager and its workers talk over loopback, so each pool joins its TaskManager's network.
x-pool: &pool
  <<: *medlode
  entrypoint: [python, -m, medlode.pipelines.runners.worker_pool]
  init: true
  restart: unless-stopped

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081 # Flink's web page runs any code that it is sent

  taskmanager-1:
    <<: *flink
    command: taskmanager
    depends_on: [jobmanager]
  pool-1:
    <<: *pool
    network_mode: service:taskmanager-1

  taskmanager-2:
    <<: *flink
    command: taskmanager
    depends_on: [jobmanager]
  pool-2:
    <<: *pool
    network_mode: service:taskmanager-2

  job-server:
    image: apache/beam_flink1.20_job_server:2.79.0
    restart: unless-stopped
    command: [--flink-master=jobmanager:8081, --job-host=job-server]
    depends_on: [jobmanager]

  launcher:
    <<: *medlode
    profiles: [launcher]
    entrypoint: [medlode]
    working_dir: /data
