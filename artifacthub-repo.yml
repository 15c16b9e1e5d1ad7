# Artifact Hub's settings for this repository. It lists the policy without them. Whoever publishes it adds:
#
#   repositoryID: the id that Artifact Hub's control panel shows, to become a verified publisher
#   owners: a name and an email for each person who may claim the repository
owners: []
