"""Delete tasks, at the operator's word or when they have expired, and never their unmerged work."""
