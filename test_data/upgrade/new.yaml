apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zk
spec:
  serviceName: zk
  podManagementPolicy: OrderedReady
  selector:
    matchLabels: {app: zk}
  template:
    metadata:
      labels: {app: zk}
    spec:
      containers:
        - name: zk
          image: example.com/zookeeper:3.9
  volumeClaimTemplates:
    - metadata:
        name: data
        labels:
          chart: zk-1.1.0
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1024Mi}
