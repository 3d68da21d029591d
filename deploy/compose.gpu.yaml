# Add to compose.yaml to serve from one NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
services:
  nextok:
    image: nextok:cuda
    build:
      args:
        DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
