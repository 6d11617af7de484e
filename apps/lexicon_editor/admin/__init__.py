from apps.lexicon_editor.admin import draft, suggestions, terms, versions  # noqa: F401
