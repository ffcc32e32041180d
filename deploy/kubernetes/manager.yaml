apiVersion: apps/v1
kind: Deployment
metadata:
  name: longline-manager
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: manager}
  template:
    metadata:
      labels: {app.kubernetes.io/component: manager}
    spec:
      containers:
        - name: longline
          args: [manager, --metrics, "0.0.0.0:9400"]
          envFrom:
            - secretRef: {name: longline-redis}
            - secretRef: {name: longline-storage}
            - configMapRef: {name: longline-manager}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
