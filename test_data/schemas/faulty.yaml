apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
    - name: app
      image: example.com/shop
      imagePullPolicy: always
      nodeSelector: {disk: ssd}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: shop}
