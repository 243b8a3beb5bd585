<?xml version="1.0" encoding="UTF-8"?>
<!-- For a process that publishes images. Fast DDS's default shared memory segment, 512 kB, is
     smaller than one frame, which then arrives late or not at all. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>images</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
