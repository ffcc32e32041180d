apiVersion: apps/v1
kind: Deployment
metadata:
  name: longline-spiders
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: spiders}
  template:
    metadata:
      labels: {app.kubernetes.io/component: spiders}
    spec:
      containers:
        - name: longline
          args: [spiders, --metrics, "0.0.0.0:9400"]
          envFrom:
            - secretRef: {name: longline-redis}
            - secretRef: {name: longline-storage}
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 8Gi}
            # It starts at most one spider process for each core of this limit.
            limits: {cpu: "2", memory: 3Gi}
