"""A compiled, streaming reader of record-oriented XML, which gives columns and never an object per element.

`scanner` checks the markup and notes where the wanted elements lie, `text` reads their text, `elements`
queries them for many records at once, and `document` feeds a file through all three.
"""
