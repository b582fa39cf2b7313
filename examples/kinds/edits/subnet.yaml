# A merge patch for the last object in ../subnet.yaml. All of it changes in place.
spec:
  ipv6CidrBlockIndex: 2
  mapPublicIpOnLaunch: false
  assignIpv6AddressOnCreation: false
  enableDns64: true
  privateDnsHostnameTypeOnLaunch: resource-name
  enableResourceNameDnsARecordOnLaunch: true
  enableResourceNameDnsAAAARecordOnLaunch: true
  tags: {team: platform, stage: null, tier: gold}
