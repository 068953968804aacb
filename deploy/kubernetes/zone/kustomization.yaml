# One zone's server. It needs the Secret npcgrid-token: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - network.yaml
configMapGenerator:
  - name: npcgrid-settings
    files:
      - npcgrid.toml
generatorOptions:
  # A new name would restart the server and empty its world. Rules reload in place.
  disableNameSuffixHash: true
images:
  - name: npcgrid
    newTag: 0.2.0
