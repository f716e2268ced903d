"""What more than one stage must agree on. Lengths are shares of the smaller body's size."""

TOUCH = 1e-4  # surfaces this close are touching
GRAZE = 1e-3  # a ledge this low does not stop a sliding body
VISIBLE_OVERLAP = 1e-2  # worth telling the user about
SKIN = 2e-2  # contact points are kept this far out, even between bodies at rest
MOST_REACH = 0.1  # and, between concave bodies, at most this much farther against a blow that may come

BLOW = 0.01  # s that an impact is taken to last, where its impulse is set against a strength
