summary: A workload names an image that is not in the registry.
group: start-up
variants:
  tag:
    steps:
      - {container: {image: <next_image>}, redeploy: true}
    causes: &image [{field: container.image}]
    symptom: &pull
      run: kubectl -n <namespace> get pods -l <selector>=<selected>
      shows: ImagePullBackOff|ErrImagePull
    repairs: &repairs
      - kubectl -n <namespace> rollout undo <workload>
      - kubectl -n <namespace> set image <workload> <container>=<image>
  repository:
    held_out: true
    steps:
      - {container: {image: "<repository>-app:v1.0.0"}, redeploy: true}
    causes: *image
    symptom: *pull
    repairs: *repairs
