summary: A service presents a TLS certificate that has expired.
signature: Handshakes fail, so callers cannot connect to a service that is running and idle.
forms:
  - kinds: [service, database, cache]
    seats: [revision, credential]
    levers: {handshake: 1}
    lead_s: [15, 60]
    partial: {handshake: [0.2, 0.4]}
changes:
  revision:
    - Bake the TLS certificate into the image instead of mounting it
    - Serve the certificate chain from the shared bundle
    - Load the TLS key pair from the legacy secrets path
runbook:
  signs: [tls_errors]
  words: [tls, ssl, certificate]
  remedies: [rotate_secret, rollback_deployment]
