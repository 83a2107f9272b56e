"""Shapes, their boundaries, and the pieces that boxes cut from them. Points have the axis first."""
