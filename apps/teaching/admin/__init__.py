from apps.teaching.admin import labels, queue, trees, versions

__all__ = ["labels", "queue", "trees", "versions"]
