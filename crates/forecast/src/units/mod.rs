//! What Flux and Argo CD make of the objects that tell them what to deploy.
