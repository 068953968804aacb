apiVersion: v1
kind: Service
metadata:
  name: npcgrid-zone
spec:
  selector:
    app.kubernetes.io/name: npcgrid-server
  ports:
    - { name: quic, port: 4433, targetPort: quic, protocol: UDP }
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: npcgrid-zone
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: npcgrid-server
  # The server opens no connection of its own.
  policyTypes: [Ingress, Egress]
  ingress:
    # Workers come from anywhere, and show a ticket.
    - ports:
        - { port: 4433, protocol: UDP }
    # HTTP is not encrypted, so it is for the game and Prometheus alone.
    - ports:
        - { port: 8080, protocol: TCP }
      from:
        - podSelector:
            matchLabels:
              npcgrid-client: "true"
        - namespaceSelector:
            matchLabels:
              npcgrid-client: "true"
