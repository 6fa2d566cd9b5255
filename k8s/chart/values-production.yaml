# Three or more nodes on a Redis that you bring. Its URL is the key `redis-url` of the Secret `barricade`.
# Copy this file, and add a way in, monitoring and backups: values.yaml explains them.
existingSecret: barricade
redis:
  enabled: false
autoscaling:
  minReplicas: 3
  maxReplicas: 20
resources:
  requests: {cpu: "1", memory: 512Mi}
# config/production.toml explains these, and the others that are worth a thought.
settings:
  match:
    idle_forfeit_secs: 0
  store:
    retention_days: 0
