"""Words that people write in several ways, and the one spelling that is encoded.

A change here changes CLKs, so both custodians need the same tables.
"""


def _table(groups: str) -> dict[str, str]:
    """From "kept=other=other, ...", each spelling and the one that is kept."""
    lists = [" ".join(group.split()).split("=") for group in groups.split(",")]
    return {spelling: spellings[0] for spellings in lists for spelling in spellings}


STREET_TYPES = _table(
    """st=street=str, rd=road, av=avenue=ave=avn, pl=place=plc, cr=crescent=cres=crs=cresc,
    dr=drive=drv=dve, ct=court=crt, cct=circuit=crct, tce=terrace=ter=terr, hwy=highway=hway,
    cl=close, bvd=boulevard=blvd=boulevarde=blv, pde=parade, gdns=gardens=gdn, way=wy,
    gr=grove=gve=grv, ln=lane, cir=circle=circ, sq=square, esp=esplanade, pkwy=parkway=pwy=pky,
    trl=trail, fwy=freeway, prom=promenade, aly=alley, walk=wk=wlk, mall, mews, loop, rise, row"""
)
ADDRESS_WORDS = STREET_TYPES | _table(
    """st=saint, mt=mount, pt=point, ft=fort, hts=heights, ck=creek, cnr=corner, n=north=nth,
    s=south=sth, e=east, w=west, u=unit=apartment=apt=flat=suite=ste"""
)
SEXES = _table(
    """m=male=man=boy=masculine=masculin=masculino=homme=hombre=mannlich=1,
    f=female=woman=girl=feminine=feminin=femenino=femme=mujer=w=weiblich=2,
    x=other=o=nonbinary=nb=intersex=indeterminate=i=diverse=divers=d=3, =u=9"""
)
AUSTRALIAN_STATES = _table(
    """nsw=new south wales, vic=victoria, qld=queensland, sa=south australia,
    wa=western australia, tas=tasmania, nt=northern territory, act=australian capital territory"""
)
STATES = AUSTRALIAN_STATES | _table(
    """al=alabama, ak=alaska, az=arizona, ar=arkansas, ca=california, co=colorado,
    ct=connecticut, de=delaware, dc=district of columbia, fl=florida, ga=georgia, hi=hawaii,
    id=idaho, il=illinois, in=indiana, ia=iowa, ks=kansas, ky=kentucky, la=louisiana, me=maine,
    md=maryland, ma=massachusetts, mi=michigan, mn=minnesota, ms=mississippi, mo=missouri,
    mt=montana, ne=nebraska, nv=nevada, nh=new hampshire, nj=new jersey, nm=new mexico,
    ny=new york, nc=north carolina, nd=north dakota, oh=ohio, ok=oklahoma, or=oregon,
    pa=pennsylvania, ri=rhode island, sc=south carolina, sd=south dakota, tn=tennessee, tx=texas,
    ut=utah, vt=vermont, va=virginia, wa=washington, wv=west virginia, wi=wisconsin, wy=wyoming"""
)
PLACEHOLDERS_OR_NAMES = frozenset({"null", "na", "nan", "nil", "nat"})
"""Exports write these for "no value", and people are called them."""
PLACEHOLDERS = PLACEHOLDERS_OR_NAMES | frozenset(
    _table(
        """n a, none, unknown, unk, not known, not stated, not given, not provided, not recorded,
        not available, not applicable, not specified, unspecified, undefined, missing, no name,
        no data, no address, no fixed abode, no fixed address, nfa, prefer not to say, withheld,
        redacted, anonymous, tbc, tba, tbd, xx, xxx, xxxx, xxxxx, fnu, lnu, nmn"""
    )
)
