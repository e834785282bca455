"""Where traces begin and end, as far as the rows themselves show it."""
