"""Find tasks by name or by selection, and say why one cannot be acted on."""
