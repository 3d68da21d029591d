# For KubeRay 1.4 or later. Push an image built with DEVICE=cuda and EXTRA=ray, name it below, and create the Secret:
#   kubectl create secret generic nextok --from-literal=api-keys=KEY [--from-literal=token=HF_TOKEN]
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: nextok
spec:
  serveConfigV2: |
    http_options:
      keep_alive_timeout_s: 120
    applications:
      - name: nextok
        import_path: nextok.cluster.application:build
        args:
          model: HuggingFaceTB/SmolLM2-360M-Instruct
          device: cuda
          min_replicas: 2
          max_replicas: 8
          metrics_host: 0.0.0.0
          metrics_port: 9400
  rayClusterConfig:
    rayVersion: 2.61.0
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # keeps replicas off the head
      template:
        spec:
          enableServiceLinks: false
          containers:
            - name: head
              image: &image example/nextok:ray
              env: &env
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - name: NEXTOK_API_KEY
                  valueFrom:
                    secretKeyRef: {name: nextok, key: api-keys}
                - name: HF_TOKEN
                  valueFrom:
                    secretKeyRef: {name: nextok, key: token, optional: true}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            enableServiceLinks: false
            terminationGracePeriodSeconds: 60
            containers:
              - name: worker
                image: *image
                env: *env
                ports:
                  - {name: nextok-metrics, containerPort: 9400}
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
