apiVersion: apps/v1
kind: Deployment
metadata:
  name: longline-generator
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: generator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: generator}
    spec:
      containers:
        - name: longline
          args: [generator, --metrics, "0.0.0.0:9400"]
          envFrom:
            - secretRef: {name: longline-redis}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
