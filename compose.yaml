services:
  patchproof:
    build: .
    image: patchproof
    restart: unless-stopped
    ports:
      # Put an HTTPS proxy in front, or use a webhook relay.
      - 127.0.0.1:3000:3000
    env_file:
      - path: .env
        required: false
    # These win over a .env file that was written for running outside a container.
    environment:
      DATA_DIR: /data
      HOST: 0.0.0.0
      PORT: 3000
    volumes:
      - data:/data
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
      # The sandbox makes a user namespace and mounts in it. Docker's defaults forbid both; see docs/docker.md.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    pids_limit: 16384
    stop_grace_period: 30s

volumes:
  data:
