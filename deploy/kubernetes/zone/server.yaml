apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: npcgrid-zone
spec:
  # A world lives in one process. For another zone, apply this again in another namespace.
  replicas: 1
  serviceName: npcgrid-zone
  selector:
    matchLabels:
      app.kubernetes.io/name: npcgrid-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: npcgrid-server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would open the private state files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: npcgrid
          command:
            - npcgrid-server
            - run
            - --config=/etc/npcgrid/npcgrid.toml
            - --listen=0.0.0.0:4433
            - --http=0.0.0.0:8080
            - --token-file=/run/secrets/npcgrid/token
            - --state-dir=/var/lib/npcgrid/state
            - --log-format=json
          ports:
            - { name: quic, containerPort: 4433, protocol: UDP }
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # A restart empties the world, so it takes a minute of silence.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          # No CPU limit: throttling would stall the tick.
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: settings, mountPath: /etc/npcgrid, readOnly: true }
            - { name: token, mountPath: /run/secrets/npcgrid, readOnly: true }
            - { name: state, mountPath: /var/lib/npcgrid }
      volumes:
        - name: settings
          configMap:
            name: npcgrid-settings
        - name: token
          secret:
            secretName: npcgrid-token
            defaultMode: 0440
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
