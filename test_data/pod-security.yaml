# Changes to a pod that `restricted` allows, as merge patches of its `metadata`, its `spec` and its `container`.
# `level` is the lowest that refuses the result in the policy's version v1.34. The end-to-end tests ask a real server.
hardened:
  metadata: {labels: {app: a}}
  spec:
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  container:
    name: a
    image: a
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
changes:
  - {level: none}
  - {level: none, spec: {hostNetwork: false, hostPID: false}, container: {securityContext: {privileged: false}}}
  - {level: baseline, spec: {hostNetwork: true}}
  - {level: baseline, spec: {hostNetwork: true}, container: {ports: [{containerPort: 80}]}}
  - {level: baseline, spec: {hostPID: true}}
  - {level: baseline, spec: {hostIPC: true}}
  - {level: baseline, container: {ports: [{containerPort: 80, hostPort: 80}]}}
  - {level: none, container: {ports: [{containerPort: 80, hostPort: 0}]}}
  - {level: baseline, container: {securityContext: {privileged: true, allowPrivilegeEscalation: null}}}
  - {level: baseline, spec: {initContainers: [{name: b, image: a, securityContext: {privileged: true}}]}}
  - {level: restricted, spec: {initContainers: [{name: b, image: a}]}}
  - {level: baseline, spec: {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}}
  - {level: baseline, spec: {volumes: [{name: a, hostPath: {path: /a}}]}}
  - {level: restricted, spec: {volumes: [{name: a, nfs: {server: a, path: /a}}]}}
  - {level: restricted, spec: {volumes: [{name: a, gitRepo: {repository: a}}]}}
  - {level: none, spec: {volumes: [{name: a}, {name: b, emptyDir: {}}, {name: c, secret: {secretName: a}}]}}
  - {level: none, spec: {volumes: [{name: a, csi: {driver: a}}, {name: b, projected: {}}, {name: c, downwardAPI: {}}]}}
  - {level: none, spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, configMap: {name: a}}]}}
  - {level: baseline, container: {securityContext: {capabilities: {add: [NET_ADMIN]}}}}
  - {level: baseline, container: {securityContext: {capabilities: {add: [CAP_CHOWN]}}}}
  - {level: baseline, container: {securityContext: {capabilities: {add: [net_bind_service]}}}}
  - {level: none, container: {securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}}}
  - level: restricted
    container: {securityContext: {capabilities: {add: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL]}}}
  - level: restricted
    container: {securityContext: {capabilities: {add: [MKNOD, SETFCAP, SETGID, SETPCAP, SETUID, SYS_CHROOT]}}}
  - {level: restricted, container: {securityContext: {capabilities: {drop: [all]}}}}
  - {level: restricted, container: {securityContext: {capabilities: null}}}
  - {level: restricted, container: {securityContext: {allowPrivilegeEscalation: true}}}
  - {level: restricted, spec: {securityContext: null}, container: {securityContext: null}}
  - {level: restricted, spec: {securityContext: {runAsNonRoot: null}}}
  - {level: restricted, spec: {securityContext: {runAsNonRoot: false}}, container: {securityContext: {runAsNonRoot: true}}}
  - {level: restricted, container: {securityContext: {runAsNonRoot: false}}}
  - {level: none, spec: {securityContext: {runAsNonRoot: null}}, container: {securityContext: {runAsNonRoot: true}}}
  - {level: restricted, spec: {securityContext: {runAsUser: 0}}}
  - {level: restricted, container: {securityContext: {runAsUser: 0}}}
  - {level: none, spec: {securityContext: {runAsUser: 1, runAsGroup: 0, fsGroup: 0}}}
  - {level: restricted, spec: {hostUsers: false, securityContext: {runAsUser: 0, runAsNonRoot: null}}}
  - {level: baseline, spec: {hostUsers: false}, container: {securityContext: {procMount: Unmasked}}}
  - {level: none, container: {securityContext: {procMount: Default}}}
  - {level: restricted, spec: {securityContext: {seccompProfile: null}}}
  - {level: baseline, spec: {securityContext: {seccompProfile: {type: Unconfined}}}}
  - {level: baseline, container: {securityContext: {seccompProfile: {type: Unconfined}}}}
  - level: none
    spec: {securityContext: {seccompProfile: null}}
    container: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}}
  - level: restricted
    metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: unconfined}}
    spec: {securityContext: {seccompProfile: null}}
  - {level: none, metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/a: unconfined}}}
  - {level: none, metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/a: docker/default}}}
  - {level: baseline, metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined}}}
  - {level: none, metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/a: localhost/a}}}
  - {level: baseline, spec: {securityContext: {appArmorProfile: {type: Unconfined}}}}
  - {level: baseline, container: {securityContext: {appArmorProfile: {type: Unconfined}}}}
  - {level: none, container: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}}
  - {level: baseline, spec: {securityContext: {seLinuxOptions: {type: spc_t}}}}
  - {level: baseline, container: {securityContext: {seLinuxOptions: {user: a, role: a}}}}
  - {level: none, container: {securityContext: {seLinuxOptions: {type: container_kvm_t, level: "s0:c1"}}}}
  - {level: none, container: {securityContext: {seLinuxOptions: {type: container_engine_t}}}}
  - {level: baseline, spec: {securityContext: {sysctls: [{name: net.core.somaxconn, value: "1"}]}}}
  - {level: baseline, spec: {securityContext: {sysctls: [{name: net/ipv4/tcp_syncookies, value: "1"}]}}}
  - {level: baseline, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: "1"}]}}}
  - {level: none, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]}}}
  - {level: none, spec: {securityContext: {sysctls: [{name: net.ipv4.ip_local_reserved_ports, value: "1"}]}}}
  - {level: none, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_keepalive_time, value: "1"}]}}}
  - {level: none, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: "1"}]}}}
  - {level: baseline, container: {livenessProbe: {httpGet: {port: 80, host: localhost}}}}
  - {level: baseline, container: {startupProbe: {tcpSocket: {port: 80, host: 127.0.0.1}}}}
  - {level: baseline, container: {lifecycle: {preStop: {httpGet: {port: 80, host: localhost}}}}}
  - {level: none, container: {readinessProbe: {httpGet: {port: 80, host: ""}}}}
  - {level: none, spec: {os: {name: windows}, securityContext: {seccompProfile: null}}, container: {securityContext: null}}
  - {level: restricted, spec: {os: {name: windows}, securityContext: null}, container: {securityContext: null}}
