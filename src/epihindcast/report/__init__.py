"""The report: one offline page, and the charts that a notebook shows too.

`findings` and `settings` work out figures, `words` and `charts` express them, `people` packs what the page's
script needs, and `page` fills in the template.
"""
