"""The COCO records that the accumulators take, and the files that hold them."""
