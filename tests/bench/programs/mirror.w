// Beyond the grid's edge: sends each value back.
sp socket rx, tx;
i in [0, ∞) tx[] <- rx[];
