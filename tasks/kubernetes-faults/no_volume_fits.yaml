summary: A claim waits for a volume, and the one that was meant for it does not fit.
group: storage
target: {replicas: [1, 1]}
variants:
  size:
    steps:
      - create:
          kind: PersistentVolume
          metadata: {name: <service>-share}
          spec: &volume
            storageClassName: local-disk
            capacity: {storage: 5Gi}
            accessModes: [ReadWriteMany]
            nfs: {server: files.internal.example, path: /exports/<service>}
      - create:
          kind: PersistentVolumeClaim
          metadata: {name: <service>-share}
          spec: {storageClassName: local-disk, accessModes: [ReadWriteMany], resources: {requests: {storage: 8Gi}}}
      - &mount
        redeploy: true
        pod: {volumes: [{name: share, persistentVolumeClaim: {claimName: <service>-share}}]}
        container: {volumeMounts: [{name: share, mountPath: /mnt/share}]}
    causes:
      - {object: persistentvolumeclaim/<service>-share, field: [spec.resources.requests.storage, spec.resources]}
      - {object: persistentvolume/<service>-share, field: spec.capacity}
    symptom: &unbound
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: unbound immediate PersistentVolumeClaims
    repairs:
      - kubectl patch persistentvolume <service>-share -p '{"spec":{"capacity":{"storage":"10Gi"}}}'
      - kubectl -n <namespace> rollout undo <workload>
  still_claimed:
    held_out: true
    steps:
      - create:
          kind: PersistentVolume
          metadata: {name: <service>-share}
          spec: {<<: *volume, claimRef: {namespace: staging, name: <service>-share, uid: 6b1f0c52-93aa-4d0e-a1c7-20f6d1e84b77}}
      - create:
          kind: PersistentVolumeClaim
          metadata: {name: <service>-share}
          spec: {storageClassName: local-disk, accessModes: [ReadWriteMany], resources: {requests: {storage: 5Gi}}}
      - *mount
    causes: [{object: persistentvolume/<service>-share, field: spec.claimRef}]
    symptom: *unbound
    repairs:
      - kubectl patch persistentvolume <service>-share -p '{"spec":{"claimRef":null}}'
      - kubectl -n <namespace> rollout undo <workload>
