"""Work on arrays that is not graph mathematics: resampling, mattes, compositing, running a network."""
