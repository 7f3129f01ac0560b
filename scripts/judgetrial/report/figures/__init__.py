"""A study's figures, drawn with matplotlib from the article data. `draw.draw_figures` is the way in."""
