# One ticket is one vote, however many workers hold it. A StatefulSet gives each pod a fixed name,
# and each mounts only the ticket of that name.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: npcgrid-worker
spec:
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: npcgrid-worker
  selector:
    matchLabels:
      app.kubernetes.io/name: npcgrid-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: npcgrid-worker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: npcgrid-worker
      containers:
        # It serves no port to probe. It reconnects by itself, and exits when that cannot help.
        - name: worker
          image: npcgrid
          command:
            - npcgrid-worker
            - --url-file=/run/secrets/npcgrid/url
            - --threads=1
            - --max-memory=300MB
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          resources:
            requests: { cpu: 500m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tickets
              mountPath: /run/secrets/npcgrid/url
              subPathExpr: $(POD_NAME)
              readOnly: true
      volumes:
        - name: tickets
          secret:
            secretName: npcgrid-tickets
            defaultMode: 0440
---
# Two tickets are the fewest that can check each other.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: npcgrid-worker
spec:
  minAvailable: 2
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: npcgrid-worker
