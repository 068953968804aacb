apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: npcgrid-worker
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: npcgrid-worker
  # Nothing comes in. What goes out is QUIC to a server, and the look-up of its name.
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { port: 4433, protocol: UDP }
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
