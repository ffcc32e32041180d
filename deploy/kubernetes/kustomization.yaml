# The four roles. Redis, Kafka, the bucket and two secrets are yours to provide: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: longline
resources: [manager.yaml, generator.yaml, writer.yaml, spiders.yaml]
patches:
  - path: every-role.yaml
    target: {kind: Deployment}
labels:
  - pairs: {app.kubernetes.io/name: longline}
    includeSelectors: true

images:
  - name: longline
    newName: registry.example.org/longline
    newTag: your-tag

configMapGenerator:
  - name: longline-manager
    literals:
      - LONGLINE_KAFKA=kafka.example.org:9092
      - LONGLINE_STORE=s3://your-bucket/longline
