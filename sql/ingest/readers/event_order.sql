-- The order of events by their marks, which are numbers, timestamps or times.
try_cast(mark AS DOUBLE), try_cast(mark AS HUGEINT), try_cast(mark AS TIMESTAMP), try_cast(mark AS TIME)
