//! Runs loops: the dispatcher hands tasks to lanes and judges what comes back.
