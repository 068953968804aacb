# A fleet of workers. It needs the Secret npcgrid-tickets: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
  - network.yaml
images:
  - name: npcgrid
    newTag: 0.2.0
