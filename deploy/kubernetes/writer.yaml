apiVersion: apps/v1
kind: Deployment
metadata:
  name: longline-writer
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: writer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: writer}
    spec:
      containers:
        - name: longline
          args: [writer, --metrics, "0.0.0.0:9400"]
          envFrom:
            - secretRef: {name: longline-redis}
            - secretRef: {name: longline-storage}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
