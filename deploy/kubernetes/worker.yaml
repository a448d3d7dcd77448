# Two workers: one owns the shard and one stands by. Set the image, the brokers and the topics.
# STREAM_ER_TOKEN and STREAM_ER_KAFKA_SASL_PASSWORD go in a Secret named stream-er.
apiVersion: v1
kind: Service
metadata:
  name: stream-er
spec:
  clusterIP: None # gives each pod the name by which the other reaches it
  publishNotReadyAddresses: true # an owner of one shard may still be restoring another
  selector: { app: stream-er }
  ports:
    - { name: http, port: 8080 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: stream-er
spec:
  serviceName: stream-er
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: stream-er }
  template:
    metadata:
      labels: { app: stream-er }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      # A Service named stream-er-kafka would otherwise put its address among the client settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: stream-er }
      containers:
        - name: worker
          image: stream-er:0.1.0
          args:
            - worker
            - --brokers=kafka:9092
            - --topic=people
            - --state=/state
            - --host=0.0.0.0
            - --port=8080
            - --advertised-url=http://$(POD_NAME).stream-er:8080
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
          envFrom:
            - secretRef: { name: stream-er, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 9
          volumeMounts:
            - { name: state, mountPath: /state }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stream-er
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: stream-er }
