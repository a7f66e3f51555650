summary: A pod's claim does not exist, or names a class that does not.
group: storage
target: {replicas: [1, 1]}
variants:
  claim:
    steps:
      - &mount
        redeploy: true
        pod: {volumes: [{name: spool, persistentVolumeClaim: {claimName: <service>-spool}}]}
        container: {volumeMounts: [{name: spool, mountPath: /var/spool/app}]}
    causes:
      - {field: [pod.volumes.persistentVolumeClaim.claimName, pod.volumes]}
      - {object: persistentvolumeclaim/<service>-spool}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: persistentvolumeclaim .* not found
    repairs:
      - kubectl -n <namespace> rollout undo <workload>
  class:
    draw: {class: [fast-ssd, gp3-encrypted, premium]}
    steps:
      - create:
          kind: PersistentVolumeClaim
          metadata: {name: <service>-spool}
          spec: {storageClassName: <class>, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
      - *mount
    causes:
      - {object: persistentvolumeclaim/<service>-spool, field: spec.storageClassName}
      - {object: storageclass/<class>}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: ProvisioningFailed
    repairs:
      - kubectl apply -f - <<< '{"apiVersion":"storage.k8s.io/v1","kind":"StorageClass","metadata":{"name":"<class>"},"provisioner":"disk.csi.platform.example"}'
      - kubectl -n <namespace> rollout undo <workload>
