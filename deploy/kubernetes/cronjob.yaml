# Set the image (built from deploy/Dockerfile) and DATASET. Give the pod access to the bucket through its
# service account, or through a secret named medlode-storage.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: medlode-update
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      backoffLimit: 2 # a retry resumes
      activeDeadlineSeconds: 21600
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: update
              image: medlode:0.1.0
              command: [medlode, update, "$(DATASET)", --workers, "2"]
              env:
                - name: DATASET
                  value: s3://my-bucket/medline
                - name: HOME # for the caches of the model and the compiled kernels
                  value: /tmp
              envFrom:
                - secretRef:
                    name: medlode-storage
                    optional: true
              resources:
                requests:
                  cpu: "2"
                  memory: 4Gi
                limits:
                  memory: 4Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: scratch
                  mountPath: /tmp
          volumes:
            - name: scratch
              emptyDir:
                sizeLimit: 2Gi
